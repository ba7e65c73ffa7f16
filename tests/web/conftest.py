from tests.support.web import tavily, web  # noqa: F401
