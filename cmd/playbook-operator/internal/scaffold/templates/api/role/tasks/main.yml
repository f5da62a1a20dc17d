---
{{ tasks|safe }}
