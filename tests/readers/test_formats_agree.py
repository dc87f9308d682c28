"""One table gives one result in every file format and at every size. All data is made up."""

import io
import json
import random

import pandas as pd
import pytest


def serialize_workbook(table):
    buffer = io.BytesIO()
    table.to_excel(buffer, index=False)
    return buffer.getvalue()


SERIALIZERS = {
    "csv": lambda table: table.to_csv(index=False),
    "tsv": lambda table: table.to_csv(index=False, sep="\t"),
    "json records": lambda table: table.to_json(orient="records"),
    "json columns": lambda table: table.to_json(),
    "json lines": lambda table: table.to_json(orient="records", lines=True),
    "parquet": lambda table: table.to_parquet(),
    "xlsx": serialize_workbook,
}


def make_table(seed, row_count):
    generator = random.Random(seed)
    format_id = generator.choice([int, "q{}".format, 'é, "{}"'.format, "0{}".format])
    scores = generator.choice([[True, False], [0, 1], [0, 0.25, 0.5, 1, 1, 1, None]])
    return pd.DataFrame(
        {
            "item": [format_id(generator.randrange(row_count)) for _ in range(row_count)],
            "flag": generator.choices([True, False], k=row_count),
            "ok": generator.choices(scores, k=row_count),
        }
    )


@pytest.mark.parametrize(
    ("seed", "row_count"), [*((seed, 15 * seed + 20) for seed in range(8)), (8, 40_000)]
)
def test_every_format_gives_one_result(get_cli_stdout, write_input_file, seed, row_count):
    table = make_table(seed, row_count)
    arguments = "--correct ok --id item,flag --format json --data"
    results = {
        name: json.loads(get_cli_stdout(arguments, write_input_file(serialize(table))))
        for name, serialize in SERIALIZERS.items()
    }
    means = table["ok"].astype(float).fillna(0).groupby([table["item"], table["flag"]]).mean()
    assert results == dict.fromkeys(SERIALIZERS, results["csv"])
    [row] = results["csv"]
    assert (row["samples"], row["errors"]) == (len(means), pytest.approx((1 - means).sum()))


def test_json_lines_join_on_id_with_boolean_part(get_cli_stdout, tmp_path):
    generator, paths, scores = random.Random(0), [tmp_path / "old", tmp_path / "new"], []
    ids = [(number, flag) for number in range(50_000) for flag in (True, False)]
    for path in paths:
        generator.shuffle(ids)
        scores.append({key: generator.randrange(2) for key in ids})
        records = ({"doc": n, "flag": flag, "ok": ok} for (n, flag), ok in scores[-1].items())
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    differences = [scores[1][key] - scores[0][key] for key in ids]
    arguments = "--correct ok --id doc,flag --space pair --columns samples,wins,losses"
    assert get_cli_stdout(arguments, "--data", paths[0], "--data", paths[1]) == (
        f"100000,{differences.count(1)},{differences.count(-1)}\n"
    )
