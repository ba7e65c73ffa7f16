"""`find` over a library made of HotpotQA's passages, one report each."""

from pathlib import Path
from statistics import mean

from benchmarks.figures import CACHE, Figure, read_jsonl
from nightdesk.library.find.embeddings import NoEmbeddings, load_embedder
from nightdesk.library.find.index import FILE_NAME, opened, update
from nightdesk.library.find.search import Searcher
from nightdesk.library.find.sources import sources_of
from nightdesk.settings.project import load_project


def library_of(documents):
    """Kept between runs, as embedding it takes minutes."""
    folder = CACHE / "find" / "reports"
    if not folder.is_dir():
        folder.mkdir(parents=True)
    for number, document in enumerate(documents):
        path, text = folder / f"{number}.md", f"# {document['title']}\n\n{document['text']}\n"
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    return load_project(folder.parent)


def run(data: Path) -> list[Figure]:
    documents = read_jsonl(data / "bench" / "webqa_corpus.jsonl")
    cases = read_jsonl(data / "bench" / "webqa.jsonl")
    project = library_of(documents)

    def recall(searcher):
        shares = []
        for case in cases:
            found = {documents[int(Path(hit.path).stem)]["id"] for hit in searcher.search(case["question"], 5)}
            shares.append(len(found.intersection(case["gold_ids"])) / len(case["gold_ids"]))
        return mean(shares)

    with opened(project.state_dir() / FILE_NAME) as db:
        update(db, sources_of(project))
        figures = [
            Figure("recall@5, keywords", recall(Searcher(db, project.root, None)), note=f"{len(cases)} questions")
        ]
        try:
            searcher = Searcher(db, project.root, load_embedder(CACHE, retry=True))
        except NoEmbeddings as error:
            print(f"  without embeddings: {error}")
            return figures
        searcher.embed_new()
        return [*figures, Figure("recall@5, with embeddings", recall(searcher), at_least=0.85)]
