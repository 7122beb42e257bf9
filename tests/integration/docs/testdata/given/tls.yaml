apiVersion: v1
kind: Service
metadata: {name: payments}
spec: {ports: [{name: https, port: 443}]}
