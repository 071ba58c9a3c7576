"""Scoring and fitting tables of records."""

import numpy as np
import pandas as pd
import pytest
import qpn

CLINIC = """var Ill : {no, yes}; var Fever : bit;
net clinic : |- Ill * Fever { Ill ~ cpt [0.75, 0.25]; Fever ~ cpt if Ill == yes then [0, 1] else [0.5, 0.5]; }"""


@pytest.fixture
def clinic():
    return qpn.parse(CLINIC).net()


def test_frames_dicts_and_files_score_alike(clinic, tmp_path):
    frame = pd.DataFrame({"Fever": [1, 0, None], "Ill": ["no", None, None]})
    frame.to_csv(tmp_path / "patients.csv", index=False, na_rep="NA")
    for data in (frame, frame.convert_dtypes(), {"Fever": [True, False, np.nan]}, tmp_path / "patients.csv"):
        np.testing.assert_allclose(clinic.query("P(Ill | record)", data=data), [[0.6, 0.4], [1, 0], [0.75, 0.25]])


def test_an_impossible_record_stops_no_other(clinic):
    data = {"Fever": [1, 0], "Ill": [None, "yes"]}
    with pytest.warns(qpn.ModelWarning, match="impossible"):
        marginals = clinic.query("marginals(record)", data)
    with pytest.warns(qpn.ModelWarning, match="impossible"):
        best = clinic.query("map(Fever | record, Ill = no)", data)
    np.testing.assert_allclose(marginals["Ill"], [[0.6, 0.4], [np.nan, np.nan]])
    assert marginals.to_pandas()["Ill", "yes"][0] == marginals.to_xarray()["P(Ill)"].sel(Ill="yes")[0]
    assert best.assignments[1] == {"Fever": None} and len(best["Fever"]) == 2


def test_a_fit_counts(clinic, tmp_path):
    fit = clinic.fit(pd.DataFrame({"Ill": ["no", "no", "no", "yes"], "Fever": [0, 0, 1, 1]}), prior=1)
    fit.net.save(tmp_path / "learned.bif")
    np.testing.assert_allclose(qpn.load(tmp_path / "learned.bif").net().query("P(Fever = 1 | Ill)"), [2 / 5, 2 / 3])
    assert float(fit.result) < 0


def test_wrong_records_raise(clinic):
    for data in (3, {}, {"Fever": [0], "Ill": []}, {"Fever": [[0]]}, {"Fever": [7]}, {"Other": [0]}, "missing.csv"):
        with pytest.raises((TypeError, ValueError, qpn.Error)):
            clinic.query("P(Ill | record)", data)


def test_a_fit_takes_a_time(laboratory):
    coin, data = laboratory.net("coin", 0.5), {"X": [0, 1, 1, 1]}
    assert float(coin.fit(data, seconds=60).net.query("P(X = 1)")) == pytest.approx(0.75)
    with pytest.raises(qpn.Error, match="positive"):
        coin.fit(data, seconds=-1)
