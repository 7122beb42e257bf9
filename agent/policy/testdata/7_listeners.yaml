- clients: {trustedProxies: [10.0.0.1], proxyProtocolFrom: [10.0.0.2], headTimeout: 1s, idleTimeout: 1s,
            rejectEncodedSlashes: true, maxUdpSessions: 1, http3: true, clientAddressHeader: X-Client,
            copyForwardedHeaders: true, dropUnusualHeaders: true, allowUnderscores: true}
