version: v2
lint:
  use:
    - STANDARD
  # Services are named as users type them, and two methods of Inspect stream the same message.
  except:
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
    - SERVICE_SUFFIX
# tools/lint checks against frozen.binpb. docs/internals/contributing.md says when to write that anew.
breaking:
  use:
    - FILE
