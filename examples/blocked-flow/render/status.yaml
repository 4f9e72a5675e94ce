# What the XR's status says of its flows in the end.
# Written by: ./run python -m tests.examples.recording
status:
  flows:
  - message: sg-0f000000000000001 has no rule that allows tcp 5432 from 10.0.1.0/24
    name: orders-db
    verdict: Blocked
  nextSteps:
  - |-
    aws ec2 authorize-security-group-ingress --region us-west-2 --group-id sg-0f000000000000001 --ip-permissions 'IpProtocol=tcp,FromPort=5432,ToPort=5432,IpRanges=[{CidrIp=10.0.1.0/24}]'
    # Who: the owner of vpc-0f1e2d3c4b5a69788, in account 444455556666
    # Why: the flow orders-db is blocked, since sg-0f000000000000001 has no rule that allows tcp 5432 from 10.0.1.0/24
  phase: Blocked
