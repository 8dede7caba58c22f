"""Start the service, ask it for the query on the command line, and print the tools as legacy JSON."""

import sys

import grpc
from finder.v1.finder_pb2 import SearchRequest
from finder.v1.finder_pb2_grpc import FinderServiceStub
from server import start

from toolwire import FunctionDeclaration, legacy

TOOLS = [
    FunctionDeclaration(name="get_weather", description="Get the forecast for a city.", defer_loading=True),
    FunctionDeclaration(name="refund_order", description="Refund an order.", defer_loading=True),
]


def main(query: str) -> None:
    server, address = start(TOOLS)
    try:
        # Otherwise gRPC sends even loopback calls to a proxy named in the environment.
        with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
            for tool in FinderServiceStub(channel).Search(SearchRequest(query=query), timeout=60).tools:
                print(legacy.to_json(tool))
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    finally:
        server.stop(grace=None)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
