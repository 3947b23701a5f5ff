"""The lab author's tools: generate a lab's derived files, and prove that its graders are sound."""
