"""The route controller's Prometheus metrics. Their names and labels are public."""

from prometheus_client import Counter, Gauge

_PREFIX = "vpc_peering_route"

WRITES = Counter(
    f"{_PREFIX}_writes",
    "Writes of routes. The result is ok, or AWS's error code.",
    ["action", "result"],
)
NOT_READY = Gauge(
    f"{_PREFIX}_set_not_ready",
    "1 for each route set that is not Ready.",
    ["set_namespace", "set_name", "reason", "deleting"],
)
SETS = Gauge(f"{_PREFIX}_sets", "Route sets that this replica acts on.")
LEADER = Gauge(f"{_PREFIX}_controller_leader", "1 on the replica that acts.")
ERRORS = Counter(
    f"{_PREFIX}_controller_errors", "Reconciles that a Kubernetes error or a bug cut short."
)

GRANT_WRITES = Counter(
    "vpc_peering_grant_writes",
    "Writes of rules, zone associations and their authorizations.",
    ["action", "result"],
)
GRANT_NOT_READY = Gauge(
    "vpc_peering_grant_not_ready",
    "1 for each grant that is not Ready.",
    ["grant_namespace", "grant_name", "reason", "deleting"],
)
GRANT_OVERDUE = Gauge(
    "vpc_peering_grant_overdue",
    "1 for each grant with a rule or an association that should be closed, and may not be.",
    ["grant_namespace", "grant_name"],
)
GRANTS = Gauge("vpc_peering_grants", "Grants that this replica acts on.")


def show(gauge: Gauge, before: set[tuple[str, ...]], now: set[tuple[str, ...]]) -> None:
    """Replace some of a gauge's series, each of which is 1."""
    for labels in before - now:
        gauge.remove(*labels)
    for labels in now:
        gauge.labels(*labels).set(1)
