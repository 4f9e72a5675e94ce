"""An SDK function that only returns a response that it was given: `floor ADDRESS FILE`."""

import sys
from pathlib import Path

from crossplane.function import runtime
from crossplane.function.proto.v1 import run_function_pb2 as fnv1


class Floor:
    def __init__(self, response):
        self._response = response

    async def RunFunction(self, request, context):
        return self._response


if __name__ == "__main__":
    given = fnv1.RunFunctionResponse.FromString(Path(sys.argv[2]).read_bytes())
    runtime.serve(Floor(given), sys.argv[1], creds=None, insecure=True)
