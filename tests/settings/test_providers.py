import pytest

from nightdesk.errors import InputError, SetupError
from nightdesk.settings.project import load_project


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.yaml").write_text(text)


def test_naming_a_local_lead_is_all_that_it_takes(root):
    (root / "nightdesk.yaml").write_text("lead_model: ollama:qwen3:8b\n")
    project = load_project(root)
    assert project.config.reader_model == "ollama:qwen3:8b"
    assert project.endpoint("ollama:qwen3:8b").model == "qwen3:8b"
    assert project.pick_writer(batch=True) == project.pick_writer("model") == "claude"


def test_a_named_provider_without_its_key_never_becomes_extractive(root):
    (root / "nightdesk.yaml").write_text("lead_model: openai:gpt-6-sol\n")
    with pytest.raises(SetupError, match="OPENAI_API_KEY is not set"):
        load_project(root).pick_writer()


def test_a_project_cannot_add_or_redirect_a_provider(root):
    (root / ".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:1\nOLLAMA_HOST=127.0.0.1:1\n")
    project = load_project(root)
    assert project.endpoint("openai:x").settings.base_url == "https://api.openai.com/v1"
    assert project.endpoint("ollama:x").settings.base_url == "http://127.0.0.1:11434/v1"
    (root / "nightdesk.yaml").write_text("providers:\n  lab: {base_url: 'http://127.0.0.1:1'}\n")
    with pytest.raises(InputError, match="a project cannot set `providers`"):
        load_project(root)


def test_an_entry_for_a_built_in_provider_changes_only_what_it_sets(root, home):
    configure(home, "providers:\n  ollama: {context: 8192}\n")
    settings = load_project(root).endpoint("ollama:x").settings
    assert settings.context == 8192
    assert settings.free


def test_a_providers_key_may_be_in_the_projects_dotenv(root, home):
    configure(home, "providers:\n  my-lab: {base_url: 'http://127.0.0.1:1/v1', key_variable: LAB_KEY}\n")
    (root / ".env").write_text("LAB_KEY=0123456789\n")
    assert load_project(root).endpoint("my-lab:big").key == "0123456789"


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("providers:\n  lab: {bse_url: 'http://x'}", "line 2: unknown key `bse_url`. Did you mean `base_url`?"),
        ("providers:\n  lab: {key_variable: sk-123}", "write the name of a variable"),
        ("providers:\n  lab: {context: 8192}", "has no `base_url`"),
        ("", "names a provider that is not known"),
    ],
)
def test_a_faulty_provider_is_explained(root, home, config, says):
    configure(home, config)
    with pytest.raises((InputError, SetupError)) as raised:
        load_project(root).endpoint("lab:big")
    assert says in str(raised.value)
