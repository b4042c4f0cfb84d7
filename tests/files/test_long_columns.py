"""Text in R's files, which is read without a check on each string."""

import io

import pandas as pd
import pytest

import rlike as rl
from rlike.errors import InputError


def test_text_is_kept_and_a_file_cut_within_it_is_refused(tmp_path):
    texts = pd.array(["north", None, "", "Zoë", "the last one"], dtype="string")
    rl.saveRDS(texts, tmp_path / "texts.rds", compress=False)
    content = (tmp_path / "texts.rds").read_bytes()
    assert pd.array(rl.readRDS(io.BytesIO(content)), dtype="string").equals(texts)
    for end in range(content.index(b"north"), len(content)):
        with pytest.raises(InputError, match="cut short"):
            rl.readRDS(io.BytesIO(content[:end]))
