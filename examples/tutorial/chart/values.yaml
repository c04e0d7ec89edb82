image: nginx:1.27.4
greeting: hello
