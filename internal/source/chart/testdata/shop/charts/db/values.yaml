size: 1
connection: {port: 5432}
