"""Tags Parquet into Parquet on a Spark cluster of two executors on loopback, each with one core."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
import pyspark
from pyspark.sql import SparkSession

import held.spark

EXECUTORS = 2


def tag(texts: list[str], model: Path, work: Path) -> tuple[list[list[dict[str, Any]]], float]:
    """Each text's entities, and the seconds of the job on a cluster that has already run one."""
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0])
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1")
    source, target = work / "spark-in", work / "spark-out"
    source.mkdir(exist_ok=True)
    for part in range(EXECUTORS):
        table = pyarrow.table({"number": range(part, len(texts), EXECUTORS), "text": texts[part::EXECUTORS]})
        pyarrow.parquet.write_table(table, source / f"{part}.parquet")
    builder = SparkSession.builder.master(f"local-cluster[{EXECUTORS},1,1024]")
    with builder.config(map={"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}).getOrCreate() as spark:
        documents = spark.read.parquet(str(source))
        for frame in (documents.where("number < 2000"), documents):
            start = time.perf_counter()
            held.spark.tag(frame, model, "text", groups=True).write.parquet(str(target), mode="overwrite")
        seconds = time.perf_counter() - start
    return pyarrow.parquet.read_table(target).sort_by("number")["entities"].to_pylist(), seconds
