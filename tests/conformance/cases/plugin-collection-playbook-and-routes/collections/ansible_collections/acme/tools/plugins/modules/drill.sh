#!/bin/sh
echo '{"said": "whirr"}'
