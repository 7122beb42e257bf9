gateway: {listen: "127.0.0.1:8000"}
auth_providers:
  staff: {type: jwt, secret: "${JWT_SECRET}"}
