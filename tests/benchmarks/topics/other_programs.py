"""The files of Stata, SPSS and Excel."""

from tests.benchmarks.catalogue import NO_NUMBERS, Call, at_both_sizes, setups, unsized
from tests.benchmarks.workload import regression_frame

# Both sides read files that R's packages wrote.
R_WRITE = """
d$g <- haven::labelled(as.numeric(seq_len(nrow(d)) %% 3), c(low = 0, middle = 1, high = 2))
haven::write_dta(d, dta); haven::write_sav(d, sav); writexl::write_xlsx(haven::zap_labels(d), xlsx)
"""
WRITE = f"""
import os, subprocess, tempfile
folder = tempfile.TemporaryDirectory()
csv, dta, sav, xlsx = (os.path.join(folder.name, 'd.' + end) for end in ('csv', 'dta', 'sav', 'xlsx'))
d.to_csv(csv, index=False)
save = 'a <- commandArgs(TRUE); d <- read.csv(a[1]); dta <- a[2]; sav <- a[3]; xlsx <- a[4];'
save += {R_WRITE.strip().replace(chr(10), "; ")!r}
subprocess.run([os.environ.get('RSCRIPT', 'Rscript'), '-e', save, csv, dta, sav, xlsx], check=True)
"""
R_PATHS = "dta <- tempfile(); sav <- tempfile(); xlsx <- tempfile(fileext = '.xlsx')"
CALLS = [
    Call("read_dta(dta)", "result.y", "haven::read_dta(dta)"),
    Call("read_sav(sav)", "result.y", "haven::read_sav(sav)"),
    Call("read_excel(xlsx)", "result.y", "readxl::read_excel(xlsx)"),
    unsized("excel_sheets(xlsx)", NO_NUMBERS, "readxl::excel_sheets(xlsx)"),
    unsized("example_file('birthwt.xlsx')", NO_NUMBERS, "readxl::readxl_example('datasets.xlsx')"),
]

WORKLOADS = list(
    at_both_sizes(regression_frame, (200, 5), (100_000, 8), *setups(WRITE, R_PATHS + R_WRITE), CALLS)
)
