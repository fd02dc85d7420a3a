import re

from gaitav.report.page import Report, write_report
from gaitav.report.plots import Plot, new_figure
from gaitav.report.tables import Table


def test_users_text_stays_text_and_the_page_needs_no_other_file(tmp_path):
    text = r"<script>x</script> $\input{a_b} 5% $"
    items = [Table("table", "Title", ["Name"], [[text]]), Plot("plot", "Title", new_figure()[0])]
    write_report(tmp_path, Report("Title", text, items))
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^#"]+)"', page)} == {"data:"}
    assert r"\$\textbackslash{}input\{a\_b\} 5\% \$" in (tmp_path / "tables/table.tex").read_text()
    assert (tmp_path / "figures/plot.pdf").read_bytes().startswith(b"%PDF")
