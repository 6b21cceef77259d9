"""Protobuf merges a message that is given in several parts. The judge is protobuf itself."""

import onnx
import pytest
from generated import seeded
from google.protobuf import message_factory
from rule_cases import CASES
from support import report, run

TEXTS = [case.text for case in CASES if not case.directives("edit") and not case.options]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def fields_of(message, rng):
    """The encoded fields, with each message that stands alone cut in two or three."""
    for field, value in message.ListFields():
        if field.message_type is None:
            alone = message_factory.GetMessageClass(message.DESCRIPTOR)(**{field.name: value})
            yield alone.SerializeToString()
            continue
        for item in value if field.is_repeated else [value]:
            inner = list(fields_of(item, rng))
            cuts = [] if field.is_repeated else sorted(rng.choices(range(len(inner) + 1), k=rng.randint(1, 2)))
            for start, end in zip([0, *cuts], [*cuts, len(inner)], strict=True):
                body = b"".join(inner[start:end])
                yield varint(field.number * 8 + 2) + varint(len(body)) + body


@pytest.mark.parametrize("index", range(60))
def test_a_model_in_parts_is_read_and_written_as_the_whole(index, tmp_path):
    rng = seeded(f"parts-{index}")
    model = onnx.parser.parse_model(rng.choice(TEXTS))
    whole, parts, written = (tmp_path / f"{name}.onnx" for name in ("whole", "parts", "written"))
    whole.write_bytes(model.SerializeToString())
    parts.write_bytes(b"".join(fields_of(model, rng)))
    assert parts.stat().st_size > whole.stat().st_size
    assert onnx.load(parts) == model
    assert report(parts)["findings"] == report(whole)["findings"]
    run("--passes=verify", "-o", written, parts)
    assert onnx.load(written) == model
