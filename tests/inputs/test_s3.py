"""S3, against a mock server on loopback."""

import datetime as dt
import gzip
import io
import os
from pathlib import Path

import boto3
import polars as pl
import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.find import find
from moto import settings
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer
from reading import problems, read, whole_rows

KEY, SECRET = "dummy-key-id", "dummy-secret"
KINDS = {"id": "id", "score": "number"}
CSV = b"id,score\r\n007,0.5\r\n\r\n8,\r\n"


@pytest.fixture(scope="module")
def put():
    """Starts the server, points every AWS setting at it, and gives a function that stores an object."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    environment = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket="logs")
        backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        yield lambda key, content: backend.put_object("logs", key, content)
    server.stop()


def parquet():
    file = io.BytesIO()
    pl.DataFrame({"id": ["007", "8"], "score": [0.5, None]}).write_parquet(file)
    return file.getvalue()


OBJECTS = {
    "a b.csv": CSV,
    "a.csv.gz": gzip.compress(CSV),
    "a.parquet": parquet(),
    "a.jsonl": b'{"id": "007", "score": 0.5}\n{"id": 8}',
    "a.json": b'[\n{"id": "007",\n"score": 0.5}, {"id": 8}]',
}


@pytest.mark.parametrize("key", OBJECTS)
def test_formats(put, key):
    put(key, OBJECTS[key])
    assert whole_rows(read(f"s3://logs/{key}", KINDS)) == [("007", 0.5), ("8", None)]


def test_a_log_cut_off_inside_a_character(put):
    put("cut.csv", CSV + "é".encode()[:1])
    batch = read("s3://logs/cut.csv", KINDS)
    assert len(whole_rows(batch)) == 2
    assert list(problems(batch)) == [3]


def test_listing_goes_past_a_thousand_keys(put):
    for number in range(1005):
        put(f"day/2024-03-01/{number:04}_A.csv", CSV)
    for key in ("day/2024-03-02/0_B.csv", "day/2024-03-02/_SUCCESS", "day/2024-03-03/0_A.csv"):
        put(key, CSV)
    days = [dt.date(2024, 2, 29), dt.date(2024, 3, 1), dt.date(2024, 3, 2)]
    sources = find(["s3://logs/day/{date}/*_{model}.csv"], Path(), days)
    assert len(sources) == 1006
    assert (sources[-1].name, sources[-1].model, sources[-1].date) == (
        "s3://logs/day/2024-03-02/0_B.csv",
        "B",
        days[2],
    )
    assert len(find(["s3://logs/day/2024-03-02/"], Path(), None)) == 1


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("s3://logs/absent.csv", r"absent\.csv: there is no such bucket or object"),
        ("s3://logs/absent.parquet", r"absent\.parquet: there is no such bucket or object"),
        ("s3://absent/*.csv", "NoSuchBucket"),
        ("s3://logs/odd/*.csv", r"No object matches .* holds 'book\.xlsx', 'cut\.gz'"),
        ("s3://logs/odd/cut.gz", r"cut\.gz: it is corrupt or cut off"),
        ("s3://logs/odd/book.xlsx", r"book\.xlsx.* UTF-8"),
    ],
)
def test_what_is_missing_or_broken_is_named(put, url, message):
    put("odd/cut.gz", gzip.compress(CSV * 99)[:-12])
    put("odd/book.xlsx", b"PK\x03\x04\x14\x00\x00\xff")
    with pytest.raises(BoresightError, match=message):
        read(url, KINDS)


@pytest.mark.parametrize("key", ["a.csv", "a.parquet", "*.csv"])
def test_a_refused_credential_shows_no_secret(put, monkeypatch, key):
    monkeypatch.setattr(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)
    monkeypatch.setenv("PLACE", "logs/private-token")
    with pytest.raises(BoresightError, match=r"s3://\$\{PLACE\}/.*refused the credentials") as error:
        read("s3://${PLACE}/" + key, KINDS)
    assert not any(secret in str(error.value) for secret in (KEY, SECRET, "private-token"))
