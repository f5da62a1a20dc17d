# ansible-operator evaluates this text, and playbook-operator does not.
apiVersion: example.com/v1
kind: Shop
metadata: {name: shop}
spec: {shopGreeting: "open at {{ 4 + 5 }}"}
