"""Large content has another hash than small content. Whoever hashes it, and in whatever pieces, must get the same."""

import hashlib

import numpy as np
import pytest
from blake3 import blake3

import plantfit
from plantfit import digests
from plantfit.digests import digest, digest_file
from support import edit, plant, write_study

CONTENT = np.random.default_rng(0).bytes(600_000)


@pytest.mark.parametrize(
    ("large", "expected"),
    [(len(CONTENT) + 1, hashlib.sha256(CONTENT).hexdigest()), (len(CONTENT), f"blake3-{blake3(CONTENT).hexdigest()}")],
    ids=["small", "large"],
)
def test_a_file_its_pieces_and_its_arrays_have_one_digest(tmp_path, monkeypatch, large, expected):
    monkeypatch.setattr(digests, "LARGE_BYTES", large)
    (tmp_path / "file").write_bytes(CONTENT)
    assert digest_file(tmp_path / "file") == expected
    assert digest(CONTENT[:7], b"", CONTENT[7:]) == expected
    assert digest(np.empty((0, 3)), np.frombuffer(CONTENT, np.float64).reshape(-1, 3)) == expected


@pytest.mark.parametrize(("large", "name", "twin"), [(10**6, "SHA-256", hashlib.sha256), (100, "BLAKE3", blake3)])
def test_the_report_names_the_hash_and_a_rerun_knows_the_file(tmp_path, monkeypatch, large, name, twin):
    monkeypatch.setattr(digests, "LARGE_BYTES", large)
    spec, data = write_study(tmp_path, plant(), "ols"), tmp_path / "data.csv"
    first = plantfit.run(spec)
    assert f"{name} {twin(data.read_bytes()).hexdigest()}<" in first.report.read_text("utf-8")
    assert not any(plantfit.run(spec).reasons.values())
    edit(data, "\n", "\n9,9,9,9\n")
    assert any(plantfit.run(spec).reasons.values())
