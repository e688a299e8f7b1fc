from tests.salesforce.conftest import connect  # noqa: F401
