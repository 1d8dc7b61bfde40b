"""S3, against a mock server on loopback."""

import datetime as dt
import gzip
import io
import os
import pickle
from pathlib import Path

import boto3
import polars as pl
import pytest
import xlsxwriter
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.batches import batches
from boresight.pipeline.inputs.find import find
from moto import settings
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer
from pyiceberg.catalog.sql import SqlCatalog
from reading import layout_of, problems, read, saved, whole_rows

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
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint,  # boto3's
        "AWS_METADATA_ENDPOINT": endpoint,  # obstore's and Polars'
        "BOTO_CONFIG": os.devnull,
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


def workbook():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["id", "score"], ["007", 0.5], [8]]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


OBJECTS = {
    "a b#1?%20é.csv": CSV,
    "a.csv.gz": gzip.compress(CSV, mtime=0),
    "utf-16.csv": CSV.decode().encode("utf-16"),
    "totals.csv": CSV + b"Total,0.5\r\n",
    "a.parquet": parquet(),
    "day=1/part 0": parquet(),
    "a.parquet.gz": gzip.compress(parquet(), mtime=0),
    "a.xlsx": workbook(),
    "a.jsonl": b'{"id": "007", "score": 0.5}\n{"id": 8}',
    "a.json": b'[\n{"id": "007",\n"score": 0.5}, {"id": 8}]',
}


@pytest.mark.parametrize("key", OBJECTS)
def test_an_object_reads_as_a_local_file_does(put, tmp_path, key):
    put(key, OBJECTS[key])
    remote, local = read(f"s3://logs/{key}", KINDS), read(saved(tmp_path, OBJECTS[key]), KINDS)
    assert whole_rows(remote) == whole_rows(local) == [("007", 0.5), ("8", None)]
    assert problems(remote) == problems(local)


def test_the_encoding_setting_holds_and_a_layout_can_be_pickled(put):
    put("cyrillic.csv", "id,label\n1,кошка\n".encode("cp1251"))
    layout = pickle.loads(pickle.dumps(layout_of("s3://logs/cyrillic.csv", encoding="cp1251")))
    [batch] = batches(layout, {"label": ("label", "text")}, "UTC")
    assert whole_rows(batch) == [("кошка",)]


def test_an_object_of_several_requests_is_read_whole(put):
    put("long.csv", ("id,score\n" + "".join(f"{n},0.5\n" for n in range(250_000))).encode())
    assert read("s3://logs/long.csv", {"id": "number"}).values["id"].to_list() == list(range(250_000))


@pytest.mark.parametrize("key", ["a.csv.gz", "a.parquet"])
def test_a_profile_gives_the_credentials_and_the_endpoint(put, tmp_path, monkeypatch, key):
    put(key, OBJECTS[key])
    lines = [f"aws_access_key_id = {KEY}", f"aws_secret_access_key = {SECRET}"]
    profile = "\n".join(["[profile night]", *lines, f"endpoint_url = {os.environ['AWS_ENDPOINT_URL']}"])
    monkeypatch.setenv("AWS_CONFIG_FILE", str(saved(tmp_path, profile)))
    monkeypatch.setenv("AWS_PROFILE", "night")
    monkeypatch.setenv("AWS_ENDPOINT_URL", os.environ["AWS_ENDPOINT_URL"] + "/wrong")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert len(whole_rows(read(f"s3://logs/{key}", KINDS))) == 2


def test_an_object_that_is_replaced_stops_the_run(put):
    put("replaced/a.csv", CSV)
    layout = layout_of("s3://logs/replaced/*.csv")
    put("replaced/a.csv", CSV.replace(b"0.5", b"0.6"))
    with pytest.raises(BoresightError, match=r"a\.csv changed while"):
        list(batches(layout, {"id": ("id", "id")}, "UTC"))


def test_delta_and_iceberg_tables(put, tmp_path):
    rows = pl.DataFrame({"id": ["007", "8"], "score": [0.5, None]})
    for _ in range(2):
        rows.write_delta(tmp_path, mode="overwrite")
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        put(f"delta/{path.relative_to(tmp_path)}", path.read_bytes())
    place = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1"}
    catalog = SqlCatalog("test", uri="sqlite://", warehouse="s3://logs", **place)
    catalog.create_namespace("logs")
    table = catalog.create_table("logs.table", rows.to_arrow().schema, location="s3://logs/iceberg")
    table.append(rows.to_arrow())
    table.overwrite(rows.to_arrow())
    for name in ("delta", "iceberg"):
        assert whole_rows(read(f"s3://logs/{name}", KINDS)) == [("007", 0.5), ("8", None)]
        with pytest.raises(BoresightError, match="reaches into a table"):
            read(f"s3://logs/{name}/**/*.parquet", KINDS)


def test_no_credentials_is_an_error_before_any_request(put, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(BoresightError, match="no credentials for S3"):
        find(["s3://logs/a.csv"], Path(), None)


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
    put("day/2024-03-02/", b"")  # as the console marks a folder
    days = [dt.date(2024, 2, 29), dt.date(2024, 3, 1), dt.date(2024, 3, 2)]
    sources = find(["s3://logs/day/{date}/*_{model}.csv"], Path(), days)
    assert len(sources) == 1006
    assert (sources[-1].name, sources[-1].model, sources[-1].date) == (
        "s3://logs/day/2024-03-02/0_B.csv",
        "B",
        days[2],
    )
    for folder in ("s3://logs/day/2024-03-02/", "s3://logs/day/2024-03-02"):
        assert [source.size for source in find([folder], Path(), None)] == [len(CSV)]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("s3://logs/odd/cut.g", r"No file matches .* Did you mean 'cut\.gz'"),
        ("s3://logs/absent/a.csv", r"No file matches .* The folder s3://logs holds .*'odd'"),
        ("s3://absent/*.csv", "Check the bucket's name"),
        ("s3://absent/{date}/*.csv", "Check the bucket's name"),
        ("s3://logs/odd/*.csv", r"No file matches .* holds 'book\.xlsx', 'cut\.gz'"),
        ("s3://logs/odd/cut.gz", r"cut\.gz is corrupt or cut off"),
        ("s3://logs/odd/cut.parquet", r"cut\.parquet: it is corrupt or cut off"),
        ("s3://logs/odd/book.xlsx", r"book\.xlsx is not a workbook"),
    ],
)
def test_what_is_missing_or_broken_is_named(put, url, message):
    put("odd/cut.gz", gzip.compress(CSV * 99, mtime=0)[:-12])
    put("odd/cut.parquet", parquet()[:-12])
    put("odd/book.xlsx", b"PK\x03\x04\x14\x00\x00\xff")
    with pytest.raises(BoresightError, match=message):
        read(url, KINDS)


@pytest.mark.parametrize("key", ["a.csv", "*.csv", "{date}/*.csv"])
def test_a_refused_credential_shows_no_secret(put, monkeypatch, key):
    monkeypatch.setattr(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)
    monkeypatch.setenv("PLACE", "logs/private-token")
    with pytest.raises(BoresightError, match=r"s3://\$\{PLACE\}/.*refused.*credentials") as error:
        read("s3://${PLACE}/" + key, KINDS)
    assert not any(secret in str(error.value) for secret in (KEY, SECRET, "private-token"))
