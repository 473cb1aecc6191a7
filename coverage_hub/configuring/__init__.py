"""`coverage-hub config`: checking a configuration, and converting those of Codecov and Coveralls."""
