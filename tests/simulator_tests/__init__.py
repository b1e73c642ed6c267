"""Tests of the AWS simulator, through boto3."""
