"""VOTable, as archives answer queries."""

import io
import re
import warnings

lazy from astropy.io import votable

from explorer.catalogs import limits
from explorer.catalogs.formats.in_memory import from_astropy
from explorer.catalogs.formats.table import Table
from explorer.core.errors import InputError

OVERFLOW = "the archive cut this result short (overflow), so it lacks some of the stars asked for"


def read(text: str, head: str) -> list[Table]:
    """The tables, or none if the text is of another kind."""
    if not (head.lstrip().startswith("<") and "<VOTABLE" in head):
        return []
    # A table's rows must be in the file: Astropy would follow a link to any path or address.
    if re.search(r"<(?:\w+:)?(?:STREAM\b[^<]*\bhref|PARQUET)|<!(?:ENTITY|ATTLIST)", text):
        raise InputError("it is a VOTable that points to data outside itself.")
    for claimed in re.findall(r"nrows\s*=\s*[\"'](\d+)", text):
        limits.check_shape(int(claimed), text.count("<FIELD") // max(1, text.count("<TABLE ")))
    content = re.sub(r"\A\s*(?:<\?xml.*?\?>)?", '<?xml version="1.0"?>', text, count=1).encode()
    with warnings.catch_warnings(action="ignore"):
        document = votable.parse(io.BytesIO(content), verify="ignore")
        tables = [table.to_table(use_names_over_ids=True) for table in document.iter_tables()]
    status = {str(i.value).upper(): i for i in document.iter_info() if i.name == "QUERY_STATUS"}
    if "ERROR" in status:
        raise InputError(f"the archive reports an error: {str(status['ERROR'].content)[:200]!r}.")
    if not tables:
        raise InputError("it has no rows.")
    return [from_astropy(table, (OVERFLOW,) * ("OVERFLOW" in status)) for table in tables]
