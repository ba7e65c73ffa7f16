from tests.support.scholar import scholar  # noqa: F401
