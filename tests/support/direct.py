"""The checker's clients, straight onto the sandbox's cloud. Without HTTP a test is far quicker."""

from function.aws.clients import Place, ReadError
from function.sandbox.cloud import AwsError, Caller


class DirectClients:
    def __init__(self, cloud, account):
        self.cloud = cloud
        self.account = account
        self._assumed = set()

    def has_credentials(self):
        return True

    def own_account(self, region):
        return self._call(self.account, region, "GetCallerIdentity", {})["Account"]

    def describe(self, place: Place, action, key, **params):
        account = place.role.split(":")[4] if place.role else self.account
        if place.role and place not in self._assumed:
            assume = {"RoleArn": place.role, "RoleSessionName": "test"}
            self._call(self.account, place.region, "AssumeRole", assume)
            self._assumed.add(place)
        items = []
        while True:
            page = self._call(account, place.region, action, params)
            items += page[key]
            if not page.get("NextToken"):
                return items
            params = params | {"NextToken": page["NextToken"]}

    def _call(self, account, region, action, params):
        try:
            return self.cloud.call(Caller(account, region, "function"), action, params)
        except AwsError as error:
            message = f"cannot call {action} in {region}: {error.code}: {error.message}"
            raise ReadError(message, error.code) from error
