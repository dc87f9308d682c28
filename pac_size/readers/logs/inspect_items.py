"""Identify the items of Inspect logs by content, since their ids may be shuffled positions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pac_size.readers.logs.content import hash_content

type ContentById = Mapping[str, str]
"""The content hash of each planned id of one log, or "" if the log lacks its sample."""

_SUMMARY_TEXT_LENGTH = 5120
"""The length at which a summary truncates each text."""


def hash_sample(sample: Mapping[str, Any]) -> str:
    """Return a hash of the input, choices and target, equal for `sample` and its summary."""
    prompt, target = sample.get("input"), sample.get("target")
    if isinstance(prompt, list):
        prompt = [[message.get("role"), _truncate(message.get("content"))] for message in prompt]
    elif prompt is None:
        return hash_content(str(sample["id"]))
    else:
        prompt = _truncate(prompt)
    return hash_content([prompt, sample.get("choices") or None, _truncate(target)])


def _truncate(value: Any) -> Any:
    """Return the part of a text, a content block or a list of them that a summary preserves."""
    if isinstance(value, str):
        return value[:_SUMMARY_TEXT_LENGTH]
    if isinstance(value, list):
        return list(map(_truncate, value))
    if isinstance(value, dict):
        block_type = value.get("type", "text")
        return _truncate(value["text"]) if block_type == "text" else f"({block_type.capitalize()})"
    return value


def assign_item_keys(logs: Sequence[ContentById]) -> list[dict[str, str]]:
    """Return the item key of each id in each of `logs`, which are runs of one task.

    The key is the content. Content that any log has under several ids is qualified by the id.
    """
    duplicates = {
        content for log in logs for content, count in Counter(log.values()).items() if count > 1
    }
    known_keys = [
        {
            sample_id: f"{content}:{sample_id}" if content in duplicates else content
            for sample_id, content in log.items()
            if content
        }
        for log in logs
    ]
    return [
        keys if len(keys) == len(log) else _infer_missing_keys(log, keys, logs, known_keys)
        for log, keys in zip(logs, known_keys, strict=True)
    ]


def _infer_missing_keys(
    log: ContentById,
    known_keys: Mapping[str, str],
    other_logs: Sequence[ContentById],
    other_known_keys: Sequence[Mapping[str, str]],
) -> dict[str, str]:
    """Return a key for every id of `log`, so that a sample that it lacks is counted once."""
    keys = dict(known_keys)
    for other_log, other_keys in zip(other_logs, other_known_keys, strict=True):
        missing_ids = [sample_id for sample_id in log if sample_id not in keys]
        used_keys = set(keys.values())
        unused_keys = {i: key for i, key in other_keys.items() if key not in used_keys}
        if all(other_keys.get(sample_id, key) == key for sample_id, key in known_keys.items()):
            keys |= {i: unused_keys[i] for i in missing_ids if i in unused_keys}
        elif log.keys() == other_log.keys() and len(unused_keys) <= len(missing_ids):
            # The same items in another order. Rows with no score are interchangeable.
            keys.update(zip(missing_ids, unused_keys.values(), strict=False))
    return {sample_id: keys.get(sample_id, f"missing:{sample_id}") for sample_id in log}
