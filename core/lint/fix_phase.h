#pragma once

#include "core/support/llvm.h"

#include <array>

namespace onnxlint {

enum class FixPhase : uint8_t {
  Data,
  Names,
  Structure,
  Imports,
  Opset,
  Forms,
  Types,
  Shapes,
  Target,
  Values,
  Interface,
  Annotations,
  Tidiness
};

struct PhaseTraits {
  FixPhase phase;
  /// Its fixes take each node to mean what the imported opset says.
  bool trustsOpset = false;
  /// Its fixes add nodes, which the Builder writes for opset 7 and later.
  bool addsNodes = false;
  /// Its fixes write inferred types and shapes into declarations, or also into nodes.
  bool declaresInferred = false, buildsOnInferred = false;
};

/// A round applies the fixes of the first phase here that has any, so each phase can rely on those before it.
constexpr std::array kFixPhases{
    PhaseTraits{FixPhase::Data},
    PhaseTraits{FixPhase::Names},
    PhaseTraits{FixPhase::Structure},
    PhaseTraits{FixPhase::Imports},
    PhaseTraits{.phase = FixPhase::Opset, .trustsOpset = true},
    PhaseTraits{.phase = FixPhase::Forms, .trustsOpset = true},
    PhaseTraits{.phase = FixPhase::Types, .trustsOpset = true, .addsNodes = true},
    PhaseTraits{.phase = FixPhase::Shapes, .trustsOpset = true, .addsNodes = true},
    PhaseTraits{.phase = FixPhase::Target,
                .trustsOpset = true,
                .addsNodes = true,
                .declaresInferred = true,
                .buildsOnInferred = true},
    PhaseTraits{.phase = FixPhase::Values,
                .trustsOpset = true,
                .addsNodes = true,
                .declaresInferred = true,
                .buildsOnInferred = true},
    PhaseTraits{.phase = FixPhase::Interface, .trustsOpset = true, .addsNodes = true, .declaresInferred = true},
    PhaseTraits{.phase = FixPhase::Annotations, .trustsOpset = true, .declaresInferred = true},
    PhaseTraits{.phase = FixPhase::Tidiness, .trustsOpset = true, .declaresInferred = true},
};

inline const PhaseTraits &traitsOf(FixPhase phase) {
  return *std::ranges::find(kFixPhases, phase, &PhaseTraits::phase);
}
inline bool comesBefore(FixPhase first, FixPhase second) { return &traitsOf(first) < &traitsOf(second); }

} // namespace onnxlint
