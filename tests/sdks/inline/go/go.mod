module inline

go 1.25.8
