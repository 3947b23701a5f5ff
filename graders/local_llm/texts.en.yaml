title: A local chat model
