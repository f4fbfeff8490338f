from django.db import migrations

REQUIRE_ONE_ROW = """
CREATE FUNCTION require_one_row(matched bigint, table_name text) RETURNS void AS $$ BEGIN
    IF matched <> 1 THEN
        RAISE no_data_found USING MESSAGE = 'The row to update is not in ' || table_name || '.';
    END IF;
END $$ LANGUAGE plpgsql
"""


class Migration(migrations.Migration):
    dependencies = [("core", "0002_initial")]

    operations = [migrations.RunSQL([REQUIRE_ONE_ROW], "DROP FUNCTION require_one_row")]
