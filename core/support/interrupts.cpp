#include "core/support/interrupts.h"

#include <llvm/ADT/StringSet.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <unistd.h>

namespace onnxlint {
namespace {

/// Set by whoever uses `filesToRemove`: a guard, or the code that ends the process.
std::atomic_flag isListInUse;
std::atomic<int> pendingSignal = 0;
/// Never destroyed, since a signal may come while the process exits.
llvm::StringSet<> *filesToRemove = nullptr;

/// Never waits, so it is safe in a signal handler: if a guard is alive, that guard calls it again as it ends.
void endIfInterrupted() {
  int signal = pendingSignal;
  if (signal == 0 || isListInUse.test_and_set())
    return;
  for (const auto &entry : *filesToRemove)
    ::unlink(entry.getKeyData());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  // A container's first process outlives its own signal, and must not go on without the files.
  ::_exit(128 + signal);
}

void installHandlers() {
  filesToRemove = new llvm::StringSet<>;
  struct sigaction ours = {}, current = {};
  ours.sa_flags = SA_RESTART | SA_NODEFER;
  ours.sa_handler = [](int signal) {
    pendingSignal = signal;
    endIfInterrupted();
  };
  // A signal that is ignored, as under nohup, or that the host program handles, does not end the process.
  for (int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU})
    if (::sigaction(signal, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
      ::sigaction(signal, &ours, nullptr);
}

} // namespace

InterruptGuard::InterruptGuard() {
  static std::once_flag installed;
  std::call_once(installed, installHandlers);
  while (isListInUse.test_and_set())
    isListInUse.wait(true);
}

InterruptGuard::~InterruptGuard() {
  isListInUse.clear();
  endIfInterrupted();
  isListInUse.notify_all();
}

void InterruptGuard::removeOnInterrupt(StringRef path) const { filesToRemove->insert(path); }

void InterruptGuard::keepOnInterrupt(StringRef path) const { filesToRemove->erase(path); }

} // namespace onnxlint
