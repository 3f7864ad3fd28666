"""Presidio's analyser as it comes, with all of its English recognisers.

Usage: python -m peers.presidio PIPELINE INPUT KEY    writes what it would mask in the form of a key of `held redact`
"""

import json
import sys
from pathlib import Path

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider

from parts.retyping import read_documents


def write_masks(pipeline: str, source: str, key: str) -> None:
    # It would download a list of domain endings, of which it also has a copy.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
    settings = NlpEngineProvider().nlp_configuration
    settings["models"] = [{"lang_code": "en", "model_name": pipeline}]
    analyser = AnalyzerEngine(nlp_engine=NlpEngineProvider(nlp_configuration=settings).create_engine())
    with open(key, "w", encoding="utf-8") as file:
        for text, _ in read_documents(Path(source)):
            masks = [{"start": one.start, "end": one.end} for one in analyser.analyze(text, "en")]
            print(json.dumps({"replacements": masks}), file=file)


if __name__ == "__main__":
    write_masks(*sys.argv[1:])
