# The suite's Gateways all want port 80, so each needs an address of its own.
gatewayClass:
  parameters:
    isolation: dedicated
