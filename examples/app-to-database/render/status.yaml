# What the XR's status says of its flows in the end.
# Written by: ./run python -m tests.examples.recording
status:
  flows:
  - message: it gets through; the source's security groups are not checked, since none is given
    name: db
    verdict: Reachable
  nextSteps: []
  phase: Ready
