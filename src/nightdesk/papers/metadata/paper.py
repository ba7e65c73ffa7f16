"""What is known about a paper, whoever told us."""

from pydantic import BaseModel, ConfigDict


class Paper(BaseModel):
    """Metadata. Text is plain, and whatever is not known is empty."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    title: str = ""
    authors: list[str] = []
    """Each as "Given Family"."""
    year: int | None = None
    arxiv_id: str | None = None
    """Without its version."""
    version: str | None = None
    """arXiv's, such as "v2"."""
    doi: str | None = None
    urls: list[str] = []
    """Landing pages, the best first."""
    pdf_url: str | None = None
    venue: str | None = None
    abstract: str = ""
    comment: str = ""
    """The authors' note on arXiv."""
    institutions: list[str] = []
    categories: list[str] = []
    """arXiv's, the primary one first."""
    published: str | None = None
    """YYYY-MM-DD."""
    citation_count: int | None = None
    withdrawn: bool = False
    """Withdrawn by its authors, or retracted."""

    @property
    def url(self) -> str | None:
        """The address to cite."""
        if self.arxiv_id:
            return f"https://arxiv.org/abs/{self.arxiv_id}"
        if self.doi:
            return f"https://doi.org/{self.doi}"
        return self.urls[0] if self.urls else self.pdf_url

    @property
    def label(self) -> str:
        """Enough to tell it from its namesakes, such as `Reflexion: ... (Shinn et al., 2023, arXiv:2303.11366)`."""
        where = f"arXiv:{self.arxiv_id}" if self.arxiv_id else self.url
        details = ", ".join(str(part) for part in (self.short_authors, self.year, where) if part)
        if self.title and details:
            return f"{self.title} ({details})"
        return self.title or details

    @property
    def short_authors(self) -> str:
        """The first author's family name, with "et al." if there are more."""
        if not self.authors:
            return ""
        name = family_name(self.authors[0])
        return f"{name} et al." if len(self.authors) > 1 or " et al" in self.authors[0] else name

    def filled_from(self, other: "Paper") -> "Paper":
        """This paper, with what it lacks taken from `other`."""
        gaps = {name: value for name, value in other if value and not getattr(self, name)}
        return self.model_copy(update=gaps | {"urls": list(dict.fromkeys([*self.urls, *other.urls]))})


def family_name(author: str) -> str:
    """The family name in "Given Family" or "Family, Given"."""
    before_comma = author.partition(" et al")[0].partition(",")[0]
    words = [word for word in before_comma.split() if word.rstrip(".") not in ("Jr", "Sr", "II", "III")]
    return words[-1] if words else ""
