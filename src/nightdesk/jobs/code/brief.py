"""The extractive brief on a codebase."""

from nightdesk.engine.evidence import cite_span
from nightdesk.engine.extractive import ExtractiveWriter
from nightdesk.engine.records import Claim, Gathered, Subtask


class CodeBrief(ExtractiveWriter):
    async def gather(self, subtask: Subtask) -> Gathered:
        passages = self.run.progress.survey.passages[:6]
        evidence = [cite_span(passage, 0, len(passage.text)) for passage in passages]
        section = self.job.template.writable[0].heading
        return Gathered(
            subtask=subtask,
            findings=[Claim(section=section, kind="excerpt", cites=[each.id]) for each in evidence],
            evidence=evidence,
            examined=[passage.locator for passage in passages],
            searches=subtask.queries,
        )
