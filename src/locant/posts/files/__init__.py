"""From bytes to records: compression, JSON, delimited text, workbooks and Parquet."""
