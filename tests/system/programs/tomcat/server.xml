<Server port="-1">
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="0" maxThreads="16" maxKeepAliveRequests="-1"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Host name="localhost" appBase="webapps" autoDeploy="false" unpackWARs="${shop.unpack}"/>
    </Engine>
  </Service>
</Server>
