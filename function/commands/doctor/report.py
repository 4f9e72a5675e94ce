"""The format of `doctor -o json`."""

from collections.abc import Sequence

from function.api.fields import Record
from function.commands.doctor.checks import Result
from function.commands.doctor.facts import Status


class FindingReport(Record):
    message: str
    cure: str
    status: Status


class CheckReport(Record):
    check: str
    status: Status
    findings: tuple[FindingReport, ...]


class Report(Record):
    checks: tuple[CheckReport, ...]


def of(results: Sequence[Result]) -> Report:
    def check(result: Result) -> CheckReport:
        findings = tuple(FindingReport(**each._asdict()) for each in result.findings)
        return CheckReport(check=result.check, status=result.status, findings=findings)

    return Report(checks=tuple(map(check, results)))
