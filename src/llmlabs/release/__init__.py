"""From a course to the folder that students get, and from the package to a new course."""
