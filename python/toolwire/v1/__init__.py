"""Generated from proto/toolwire/v1 by `make generate`. Import the classes from `toolwire`."""
