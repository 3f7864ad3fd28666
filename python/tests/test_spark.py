"""Real Spark, with two executor processes on loopback."""

import json
import os
import socket
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pyspark
import pytest
from pyspark.sql import SparkSession, functions

import held

# In bytes. It stands for Spark Connect's 128 MB.
LARGEST_MESSAGE = 100_000
# One process cannot be both a driver and a client.
CLIENT = """
import json, sys
import held.spark
from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
reports = spark.createDataFrame([(text,) for text in json.load(sys.stdin)], "text string")
tagged = held.spark.tag(held.spark.tag(reports, sys.argv[2]), sys.argv[2], output="again")
json.dump([row.asDict(recursive=True) for row in tagged.collect()], sys.stdout)
spark.stop()
"""


@pytest.fixture(scope="module")
def connect_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def spark(tmp_path_factory, connect_port):
    folder = tmp_path_factory.mktemp("spark")
    # A local cluster writes its executors' logs under SPARK_HOME, which pip's copy leaves unset.
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": pyspark.__path__[0]}
    environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
    settings = {
        "spark.ui.enabled": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "7",
        "spark.sql.warehouse.dir": str(folder),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(connect_port),
        "spark.connect.grpc.maxInboundMessageSize": str(LARGEST_MESSAGE),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session:
            yield session


def test_parquet_in_and_out_equals_the_command_line(spark, project, texts, cli_tag, tmp_path):
    values = [None] * 20 + [one for text in texts for one in (text, None)]
    pyarrow.parquet.write_table(pyarrow.table({"n": range(len(values)), "a.`b": values}), tmp_path / "in.parquet")
    reports = spark.read.parquet(str(tmp_path / "in.parquet")).repartition(4)
    held.spark.tag(reports, project / "model.held", "a.`b", min_score=0.99, groups=True).write.parquet(
        str(tmp_path / "out")
    )
    rows = pyarrow.parquet.read_table(tmp_path / "out").sort_by("n").to_pylist()
    records = iter(cli_tag(texts, "--min-score", "0.99"))
    expected = [None if one is None else [{"partial": False} | e for e in next(records)["entities"]] for one in values]
    assert [row["a.`b"] for row in rows] == values
    assert [row["entities"] for row in rows] == expected


def test_offsets_serve_in_sql(spark, model, texts):
    reports = spark.createDataFrame([((text,),) for text in texts], "report struct<body: string>")
    tagged = held.spark.tag(reports, model, reports.report.body, output="found").selectExpr("report", "inline(found)")
    agrees = tagged.selectExpr("substring(report.body, start + 1, end - start) = text").collect()
    assert len(agrees) > 100 and all(one for (one,) in agrees)


def test_each_worker_of_two_executors_loads_the_model_once(spark, model):
    @functions.pandas_udf("string")
    def worker(entities):
        import time

        from held.spark import _loaded

        # Long enough for both executors to take tasks. A model that was loaded anew lacks the mark.
        time.sleep(0.2)
        (loaded,) = _loaded.values()
        loaded.threads = loaded.threads or time.monotonic_ns()
        return entities.map(lambda _: f"{os.getppid()} {os.getpid()} {loaded.threads}")

    tagged = held.spark.tag(spark.range(0, 24, 1, 24).selectExpr("'Ada' as text"), model)
    loads = {tuple(one.split()) for (one,) in tagged.select(worker("entities")).collect()}
    assert len({executor for executor, _, _ in loads}) == 2
    assert len(loads) == len({process for _, process, _ in loads}) < 12


def test_mistakes_fail_on_the_driver_and_nothing_gives_nothing(spark, model):
    with pytest.raises(TypeError, match="holds bigint"):
        held.spark.tag(spark.range(1), model, "id")
    nulls = spark.range(3).selectExpr("null as text")
    with pytest.raises(ValueError, match="min_score"):
        held.spark.tag(nulls, model, min_score=2)
    assert [row.entities for row in held.spark.tag(nulls, model).collect()] == [None] * 3
    assert held.spark.tag(nulls.limit(0), model).collect() == []


def test_spark_connect_takes_a_model_that_is_larger_than_a_message(spark, connect_port, project, texts, cli_tag):
    path = project / "model.held"
    assert path.stat().st_size > 2 * LARGEST_MESSAGE
    command = [sys.executable, "-c", CLIENT, f"sc://127.0.0.1:{connect_port}", path]
    done = subprocess.run(command, input=json.dumps(texts[:5]), capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    rows = json.loads(done.stdout)
    expected = [[{"partial": False} | one for one in record["entities"]] for record in cli_tag(texts[:5])]
    assert all(one.pop("group") for entities in expected for one in entities)
    assert any(expected) and [row["entities"] for row in rows] == [row["again"] for row in rows] == expected
