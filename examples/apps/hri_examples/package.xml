<?xml version="1.0"?>
<package format="3">
  <name>hri_examples</name>
  <version>0.1.0</version>
  <description>Example apps for hri_bridge's app manager.</description>
</package>
