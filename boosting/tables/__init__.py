"""Users' data files: from CSV or Parquet to columns, and from columns to doubles and labels."""
