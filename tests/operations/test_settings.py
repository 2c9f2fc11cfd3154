import pytest
from pydantic import ValidationError

from ulam.settings import Settings


@pytest.mark.parametrize("rate", ["100/second", "5 per minute", "10/second;1000/hour", " OFF "])
def test_rates_as_people_write_them(monkeypatch, rate):
    monkeypatch.setenv("ULAM_RATE_LIMIT", rate)
    assert Settings().rate_limit == rate.strip().lower()


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("ULAM_RATE_LIMIT", "100", "such as 100/second"),
        ("ULAM_RATE_LIMIT", "0/second", "such as 100/second"),
        ("ULAM_CORS_ORIGINS", "charts.example", "such as https://"),
        ("ULAM_CORS_ORIGINS", "https://charts.example/page", "such as https://"),
        ("ULAM_REDIS_URL", ":hunter2@cache:6379", "must start with redis://"),
    ],
)
def test_a_bad_setting_is_refused_with_advice(monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)
    with pytest.raises(ValidationError, match=advice) as refusal:
        Settings()
    assert "hunter2" not in str(refusal.value)
