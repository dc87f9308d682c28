from tests.tables.sample_tables import get_profile, write_input_file  # noqa: F401
